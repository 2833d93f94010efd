/** The places in the Int32Array that a thread shares with its owner, who can read it even while the thread hangs. */
export const SIGNAL = {
  /** Counts the jobs that the thread has begun. */
  begun: 0,
  /** Counts the starts and ends of scripts, so it is odd while one runs. */
  scripts: 1,
  /** 1 while the owner has taken back the jobs that the thread has not begun. */
  recalled: 2,
  /** The thread's id for `cpuClock`. It is set before the thread says that it is ready. */
  threadId: 3,
};
