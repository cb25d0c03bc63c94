// liborc_filter FILE COLUMN: liborc's own pruning, which none of its tools or bindings expose.
//
// Each line of input is "OPERATOR KIND VALUE", such as "< long 5" or "= timestamp -2 500000000".
// The answer is a line with the first column of each row that liborc did not skip.
#include <iostream>
#include <sstream>

#include <orc/OrcFile.hh>

using Type = orc::PredicateDataType;

static std::pair<Type, orc::Literal> literal(const std::string &kind, const std::string &text) {
    if (kind == "long") return {Type::LONG, orc::Literal(int64_t{std::stoll(text)})};
    if (kind == "double") return {Type::FLOAT, orc::Literal(std::strtod(text.c_str(), nullptr))};
    if (kind == "date") return {Type::DATE, orc::Literal(Type::DATE, std::stoll(text))};
    if (kind == "string") return {Type::STRING, orc::Literal(text.data(), text.size())};
    int64_t first;
    int32_t second, third;
    std::istringstream(text) >> first >> second >> third;
    if (kind == "decimal") return {Type::DECIMAL, orc::Literal(orc::Int128(first), second, third)};
    return {Type::TIMESTAMP, orc::Literal(first, second)};
}

static std::unique_ptr<orc::SearchArgument>
condition(const std::string &column, const std::string &op,
          const std::pair<Type, orc::Literal> &operand) {
    auto builder = orc::SearchArgumentFactory::newBuilder();
    const auto &[type, value] = operand;
    if (op == "null") builder->isNull(column, type);
    if (op == "=") builder->equals(column, type, value);
    if (op == "<") builder->lessThan(column, type, value);
    if (op == "<=") builder->lessThanEquals(column, type, value);
    if (op == ">") builder->startNot().lessThanEquals(column, type, value).end();
    if (op == ">=") builder->startNot().lessThan(column, type, value).end();
    return builder->build();
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    auto reader = orc::createReader(orc::readLocalFile(argv[1]), orc::ReaderOptions());
    std::string op, kind, text;
    while (std::cin >> op >> kind && std::cin.ignore() && std::getline(std::cin, text)) {
        orc::RowReaderOptions options;
        options.searchArgument(condition(argv[2], op, literal(kind, text)));
        auto rows = reader->createRowReader(options);
        auto batch = rows->createRowBatch(1024);
        auto &fields = dynamic_cast<orc::StructVectorBatch &>(*batch).fields;
        auto &ids = dynamic_cast<orc::LongVectorBatch &>(*fields[0]).data;
        while (rows->next(*batch))
            for (uint64_t i = 0; i < batch->numElements; i++) std::cout << ids[i] << ' ';
        std::cout << '\n';
    }
}
