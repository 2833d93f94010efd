export const TASK_NAME = "bench";

/** Every workload takes each page's title and follows all its links. The scope is the seeds' hosts and ports. */
export const taskFor = (settings) => ({
  name: TASK_NAME,
  rate_limit: "none",
  rules: { page: { fields: { title: "title" }, follow: [{ selector: "a[href]" }] } },
  ...settings,
});
