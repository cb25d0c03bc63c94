/* TPC-H's lineitem, by the value rules in clause 4.2.3 of its specification. The random numbers
 * are our own, so the rows differ from dbgen's. */
#include "generate.h"

enum { FIRST_DAY = 8035, TODAY = 9298, LAST_DAY = 10591 }; /* 1992-01-01, 1995-06-17, 1998-12-31 */

typedef struct {
    uint64_t key, day;
} order;

static void put_item(uint64_t *random, order from, uint64_t line, uint64_t suppliers) {
    static const char *const instructions[] = {"DELIVER IN PERSON", "COLLECT COD", "NONE",
                                               "TAKE BACK RETURN"};
    static const char *const modes[] = {"REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"};
    uint64_t part = between(random, 1, 20 * suppliers);
    uint64_t supplier = part + below(random, 4) * (suppliers / 4 + (part - 1) / suppliers);
    uint64_t quantity = between(random, 1, 50);
    uint64_t retail_cents = 90000 + part / 10 % 20001 + 100 * (part % 1000);
    uint64_t shipped = from.day + between(random, 1, 121);
    uint64_t committed = from.day + between(random, 30, 90);
    uint64_t received = shipped + between(random, 1, 30);
    uint64_t discount = below(random, 11), tax = below(random, 9);

    const uint64_t keys[] = {from.key, part, supplier % suppliers + 1, line};
    const uint64_t amounts[] = {100 * quantity, quantity * retail_cents, discount, tax};
    const uint64_t days[] = {shipped, committed, received};
    for (size_t i = 0; i < COUNT(keys); i++) {
        put_number(keys[i], 1);
        put_char('\t');
    }
    for (size_t i = 0; i < COUNT(amounts); i++) {
        put_cents(amounts[i]);
        put_char('\t');
    }
    put_drawn(random, received <= TODAY ? "RA" : "N", 1);
    put_text(shipped > TODAY ? "\tO\t" : "\tF\t");
    for (size_t i = 0; i < COUNT(days); i++) {
        put_date(days[i]);
        put_char('\t');
    }
    put_text(PICK(random, instructions));
    put_char('\t');
    put_text(PICK(random, modes));
    put_char('\t');
    put_prose(random, between(random, 10, 43));
    put_char('\n');
}

void print_lineitem(uint64_t rows, uint64_t seed) {
    uint64_t random = seed;
    uint64_t suppliers = rows / 600 + 1; /* 10,000 at scale factor 1, which has 6M rows. */
    put_text("l_orderkey\tl_partkey\tl_suppkey\tl_linenumber\tl_quantity\tl_extendedprice\t"
             "l_discount\tl_tax\tl_returnflag\tl_linestatus\tl_shipdate\tl_commitdate\t"
             "l_receiptdate\tl_shipinstruct\tl_shipmode\tl_comment\n");
    for (uint64_t n = 1; rows > 0; n++) {
        /* Only the first 8 keys of each 32 are used. */
        order current = {n / 8 * 32 + n % 8, between(&random, FIRST_DAY, LAST_DAY - 151)};
        uint64_t lines = between(&random, 1, 7);
        for (uint64_t line = 1; line <= lines && rows > 0; line++, rows--)
            put_item(&random, current, line, suppliers);
    }
}
