// settings.js is no file here. The server writes it, in ../settings_script.cpp, from the table in
// protocol/tube_settings.hpp.

export interface Setting {
  /** Its name in the API. */
  key: string;
  label: string;
  help: string;
  /** What the card shows while it is unset. */
  ifUnset: string;
  /** What follows a number on the card. */
  unit: string;
  /** What an empty field of the form shows. */
  placeholder: string;
  /** A switch is true, false or unset. */
  kind: "number" | "text" | "switch" | "choice";
  /** The words that a choice may be. */
  choices: string[];
  /** Whether the card shows 0 as `ifUnset`. */
  zeroIsUnset: boolean;
}

export const SETTINGS: Setting[];
