// Drawing, and the state that screens keep. Users' text only ever becomes text nodes.
import { h } from "./vendor/preact.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
import htm from "./vendor/htm.js";
import { lang } from "./language.js";

export const html = htm.bind(h);
export { useLayoutEffect, useRef, useState };

// A form's fields, kept under the name of what they belong to: so they outlast a reload, and never
// carry over to another file. `change` takes the fields that differ.
export function useFields(key, initial = {}) {
  const [, redraw] = useState();
  const read = () => JSON.parse(sessionStorage.getItem(key)) ?? initial;
  return [
    read(),
    (changes) => {
      sessionStorage.setItem(key, JSON.stringify({ ...read(), ...changes }));
      redraw({});
    },
  ];
}

// The answer to `question`, asked again whenever that or the language changes, or `every` so many
// milliseconds. An answer to an earlier question is never shown, however late it comes.
export function useAnswer(question, ask, { every, anyLanguage } = {}) {
  const key = JSON.stringify(question);
  const said = anyLanguage ? "" : lang;
  const [found, setFound] = useState({});
  const [turn, setTurn] = useState(0);
  const latest = useRef();
  const own = found.key === key ? found : {};
  latest.current = every?.(own.data);
  useEffect(() => {
    let isWanted = true;
    let timer;
    const settle = (outcome) => {
      if (!isWanted) return;
      setFound((before) => ({
        key,
        said,
        turn,
        data: outcome.error?.status || before.key !== key ? undefined : before.data,
        ...outcome,
      }));
      if (every) timer = setTimeout(again, 500);
    };
    const run = () =>
      ask().then(
        (data) => settle({ data }),
        (error) => settle({ error }),
      );
    let waited = 0;
    const again = () => {
      if (latest.current && (waited += 500) >= latest.current && !document.hidden)
        return ((waited = 0), run());
      timer = setTimeout(again, 500);
    };
    if (question != null) run();
    return () => ((isWanted = false), clearTimeout(timer));
  }, [key, said, turn]);
  return {
    ...own,
    busy: question != null && !(found.key === key && found.said === said && found.turn === turn),
    reload: () => setTurn((n) => n + 1),
  };
}

// Work that a button starts. It cannot be started twice, and its error stands beside it.
export function useWork() {
  const [state, setState] = useState({});
  const isBusy = useRef(false);
  async function run(work) {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error });
    }
    isBusy.current = false;
  }
  return { ...state, run };
}
