export const textResult = ({ text }) => ({ content: [{ type: 'text', text }] });

/** Toolyard gives data twice, as text and structured. Where size counts, a peer gives the same bytes. */
export const structuredResult = (data) => ({
  content: [{ type: 'text', text: JSON.stringify(data) }],
  structuredContent: data,
});
