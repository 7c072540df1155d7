// Times and numbers as text. A time is ISO 8601 or seconds since 1970.

const moment = (time) => new Date(typeof time === "number" ? time * 1000 : time);

function formatter(options) {
  const { format } = new Intl.DateTimeFormat(undefined, options);
  return (time) => format(moment(time));
}

export const day = formatter({ dateStyle: "medium" });
export const clock = formatter({ timeStyle: "short" });
export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;
