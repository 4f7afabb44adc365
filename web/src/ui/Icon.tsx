const TABLE = "M2.5 4A1.5 1.5 0 0 1 4 2.5h8A1.5 1.5 0 0 1 13.5 4v8a1.5 1.5 0 0 1-1.5 1.5H4A1.5 1.5 0 0 1 2.5 12z";

const SHAPES = {
  table: `${TABLE}M2.5 6.5h11M6.5 6.5v7`,
  unnamed: `${TABLE}M6.3 6.5a1.7 1.7 0 1 1 1.7 1.7v.8M8 11v.1`,
  column: `${TABLE}M6 2.5v11M10 2.5v11`,
  query: "M3 4h10M3 8h10M3 12h6",
  consumer: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  job: "M5 3l8 5-8 5z",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.5 10.5l3 3",
  chevron: "M4.5 6.5L8 10l3.5-3.5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
  close: "M4 4l8 8M12 4l-8 8",
  theme: "M13.5 9.5a5.7 5.7 0 1 1-7-7 4.6 4.6 0 0 0 7 7",
  logo: "M3 5c5 0 4 3 10 3M3 11c5 0 4-3 10-3",
};

export function Icon({ name }: { name: keyof typeof SHAPES }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}
