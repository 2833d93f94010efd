import { startMariaDb } from "../../scripts/servers/index.mjs";
import { mysqlContract } from "./mysql-contract.ts";

mysqlContract(startMariaDb, "longtext");
