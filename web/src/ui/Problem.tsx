import { ApiError, setToken } from "../data/remote";
import { capitalised, printable } from "./text";

/** What went wrong, or the form for the token if that is what the server wants. */
export function Problem({ error }: { error: Error }) {
  if (error instanceof ApiError && error.status === 401) {
    const signIn = (form: FormData) => {
      setToken(String(form.get("token")).trim());
      location.reload();
    };
    return (
      <form className="notice" action={signIn}>
        <h2>This server asks for its token</h2>
        <p>It is kept in this tab only.</p>
        <input name="token" type="password" aria-label="Token" autoComplete="off" pattern="\s*[!-~]+\s*" required />{" "}
        <button type="submit" className="button primary">
          Continue
        </button>
      </form>
    );
  }
  return (
    <div className="notice" role="alert">
      <h2>{capitalised(printable(error.message))}</h2>
      {error instanceof ApiError && error.help && <p>{capitalised(printable(error.help))}</p>}
    </div>
  );
}
