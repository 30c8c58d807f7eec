import { Component, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";

/** Keeps the navigation usable when a view throws, as an old tab may after a server upgrade. */
export class CrashGuard extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(cause: Error) {
    return { error: new Error(`This page could not be shown: ${cause.message}`) };
  }

  render() {
    if (!this.state.error) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return <ErrorNotice error={this.state.error} action={reload} />;
  }
}
