/** Two ways to put a time limit on synchronous work, since no one way works in every runtime. */
import type { TimeLimited } from "./types.ts";

export async function limitedByVm<Input, Output>(
  work: (input: Input) => Output,
): Promise<TimeLimited<Input, Output>> {
  const { createContext, Script } = await import("node:vm");
  const context = createContext({ work });
  const script = new Script("work(input)");
  return {
    call(input, ms) {
      context.input = input;
      try {
        return Promise.resolve(script.runInContext(context, { timeout: Math.ceil(ms) }));
      } catch (error) {
        const isLate = (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
        return isLate ? Promise.resolve(undefined) : Promise.reject(error);
      }
    },
    close() {},
  };
}

export function limitedByWorker<Input, Output>(
  work: (input: Input) => Output,
): TimeLimited<Input, Output> {
  const code = `self.onmessage = ({ data }) => self.postMessage((${work})(data));`;
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(code)}`, { type: "module" });
  return {
    call(input, ms) {
      let timer: ReturnType<typeof setTimeout>;
      return new Promise<Output | undefined>((resolve, reject) => {
        timer = setTimeout(() => resolve(undefined), ms);
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = (event) => {
          event.preventDefault();
          reject(new Error(event.message));
        };
        worker.postMessage(input);
      }).finally(() => clearTimeout(timer));
    },
    close: () => worker.terminate(),
  };
}
