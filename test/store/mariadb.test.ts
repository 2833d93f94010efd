import { startMariaDb } from "../../scripts/servers/index.mjs";
import { deepViews } from "./mysql/deep-views.ts";
import { mysqlSuite } from "./mysql/suite.ts";

mysqlSuite(startMariaDb, deepViews);
