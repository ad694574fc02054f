// The server's JSON endpoints.

/** The server answered, with a reason. Any other error means that it could not be reached. */
export class Refusal extends Error {}

async function ask(path, options) {
  const reply = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(20_000) });
  if (reply.ok) return reply.json();
  const { error } = await reply.json().catch(() => ({ error: reply.statusText }));
  throw new Refusal(error);
}

export const get = (path, parameters = {}) => ask(`${path}?${new URLSearchParams(parameters)}`);
export const post = (path, body) => ask(path, { method: "POST", body });

/** Runs `job` one at a time, and once more if asked meanwhile. So replies keep their order, and never pile up. */
export function inTurn(job) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await job().catch(console.warn); // the page's status tells of a lost server
    }
    isRunning = false;
  };
}
