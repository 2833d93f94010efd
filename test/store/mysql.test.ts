import { describe } from "vitest";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { startMySql } from "../../scripts/servers/index.mjs";
import { mysqlSuite } from "./mysql/suite.ts";

describe.skipIf(!condaProgram("mysqld"))("MySQL 8.4", () => {
  mysqlSuite(startMySql);
});
