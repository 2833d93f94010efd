// The options that commands of several kinds share.
import { Option } from "commander";
import { DEFAULT_DATA } from "../arguments/data.ts";
import { LOG_LEVELS } from "../logger.ts";

export const dataOption = (): Option => new Option("--data <dir>", "the data folder").default(DEFAULT_DATA);
export const configOption = (): Option => new Option("--config <file>", "the configuration file");
export const logOption = (): Option => new Option("--log-level <level>", "how much to log").choices(LOG_LEVELS);
