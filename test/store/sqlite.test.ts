import { openSqlite } from "../../storage/sql/sqlite.ts";
import { scratch } from "../support/scratch.ts";
import { storeContract } from "./contract/suite.ts";

storeContract(() => openSqlite(scratch()("store.db")));
