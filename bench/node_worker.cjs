// node_worker.cjs duckdb|clickhouse: runs SQL inside a warm process. See contenders.py.
const readline = require("node:readline");

const engines = {
  async duckdb() {
    const { DuckDBInstance } = require("@duckdb/node-api");
    const connection = await (await DuckDBInstance.create(":memory:")).connect();
    return async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
  },
  async clickhouse() {
    const { Session } = require("chdb");
    const session = new Session();
    process.on("exit", () => session.cleanup());
    return (sql) => session.query(sql, "JSONCompactEachRow").split("\n").filter(Boolean).map(JSON.parse);
  },
};

async function main() {
  const run = await engines[process.argv[2]]();
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { sql } = JSON.parse(line).arguments;
    const start = performance.now();
    const rows = await run(sql);
    console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, rows }));
  }
}

main();
