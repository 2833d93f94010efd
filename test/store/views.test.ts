import { openSqlite } from "../../storage/sql/sqlite.ts";
import { scratch } from "../support/scratch.ts";
import { viewsContract } from "./views-contract.ts";

viewsContract(() => openSqlite(scratch()("store.db")));
