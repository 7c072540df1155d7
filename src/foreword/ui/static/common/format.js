// Times and numbers as text. A time is ISO 8601 or seconds since 1970.

const moment = (time) => new Date(typeof time === "number" ? time * 1000 : time);

const DAYS = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const day = (time) => DAYS.format(moment(time));
export const clock = (time) => CLOCK.format(moment(time));
// "Mar 3 – 5, 2026", or one day.
export const days = (first, last) => DAYS.formatRange(moment(first), moment(last));
export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;
