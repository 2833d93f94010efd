import { startMariaDb } from "../../scripts/servers/index.mjs";
import { mysqlSuite } from "./mysql/suite.ts";

mysqlSuite(startMariaDb);
