import { useEffect, useState } from "react";

export interface Answer<T> {
  value?: T;
  error?: Error;
  pending: boolean;
}

/** What `ask` gives, after `delay` milliseconds without a newer question. The last answer stays until the next. */
export function useAsync<T>(ask: () => Promise<T>, delay = 0): Answer<T> {
  const [answer, setAnswer] = useState<{ ask?: typeof ask; value?: T; error?: Error }>({});
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const result = await ask().then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      );
      if (isCurrent) setAnswer({ ask, ...result });
    }, delay);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [ask, delay]);
  return { value: answer.value, error: answer.error, pending: answer.ask !== ask };
}
