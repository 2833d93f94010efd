import { describe } from "vitest";
import { condaProgram } from "../../scripts/conda-packages.mjs";
import { startMySql } from "../../scripts/servers/index.mjs";
import { stored } from "./mysql/stored.ts";
import { mysqlSuite } from "./mysql/suite.ts";

describe.skipIf(!condaProgram("mysqld"))("MySQL 8.4", () => {
  mysqlSuite(startMySql, stored);
});
