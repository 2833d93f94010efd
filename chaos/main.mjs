// The fault suite; see docs/faults.md. Every process that it starts ends with this one, however that ends.
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, program } from "commander";
import { makeFolder, removeFolder } from "../scripts/servers/daemon.mjs";
import { judge } from "./checks/index.mjs";
import { describeFault, planFaults } from "./plan.mjs";
import { reportLines } from "./report.mjs";
import { runSuite } from "./suite.mjs";

const wholeNumber = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

const options = program
  .name("npm run chaos --")
  .description(
    "Crawls on a cluster of its own while it kills, freezes and cuts off its parts, then checks the promises.",
  )
  .option("--seed <number>", "decides the plan of faults (default: a random one)", wholeNumber(0, 2 ** 32))
  .option("--faults <count>", "how many; one begins about every two seconds", wholeNumber(1, 2000), 200)
  .option("--plan", "only print the plan")
  .option("--keep", "keep the logs of a run that passes too")
  .parse()
  .opts();
const { seed = randomInt(1_000_000), faults } = options;

const plan = planFaults(seed, faults);
console.log(`The plan of seed ${seed}:\n${plan.map(describeFault).join("\n")}\n`);
if (!options.plan) await carryOut();

async function carryOut() {
  process.setMaxListeners(50);
  const folder = makeFolder("chaos");
  let keep = true;
  function end(status) {
    // Added last, so that it runs after the listeners that kill the processes.
    process.on("exit", () => keep || removeFolder(folder));
    if (keep) console.log(`\nThe logs are in ${folder}`);
    if (status === 1) console.log(`Seed ${seed} failed. Replay it: npm run chaos -- --seed ${seed} --faults ${faults}`);
    process.exit(status);
  }
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(name, () => {
      keep = Boolean(options.keep);
      end(128 + constants.signals[name]);
    });
  }
  process.on("uncaughtException", (error) => {
    console.error(error);
    end(1);
  });

  const evidence = await runSuite(plan, folder, console.log);
  writeFileSync(join(folder, "evidence.json"), JSON.stringify(evidence));
  const verdicts = judge(evidence);
  console.log(`\nSeed ${seed}, ${faults} faults: ${[...reportLines(evidence, verdicts)].join("\n")}`);
  const failed = verdicts.some(({ breaches }) => breaches.length);
  keep = failed || Boolean(options.keep);
  end(Number(failed));
}
