// Preloaded into every Node process that writes a fixture. Chrome and the other programs keep the real time.
const offsetMs = Number(process.env.FIXTURE_CLOCK_OFFSET_S) * 1000;
const realNow = Date.now;

Date.now = () => realNow() + offsetMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [Date.now()], newTarget),
});
