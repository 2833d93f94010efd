import type { Task } from "./task.ts";

/** The task as a re-extraction carries it out: with its rules and scope, and nothing that serves to reach a site. */
export function offlineTask(task: Task): Task {
  const { politeness, fetching, hooks } = task;
  return {
    ...task,
    archive: "read",
    recrawl: { conditional: false, reload: true },
    standing: false,
    intakes: [],
    politeness: {
      ...politeness,
      intervalMs: 0,
      domainIntervalMs: 0,
      limits: [],
      waitTimeMs: 0,
      respectRobotsTxt: false,
    },
    fetching: { ...fetching, proxy: null, challengeUrl: null },
    login: null,
    hooks: hooks.post_response === undefined ? {} : { post_response: hooks.post_response },
  };
}
