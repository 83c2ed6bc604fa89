// Reads what recording.py recorded.

export async function readRecording(gzipped) {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const starts = [0];
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) starts.push(at + 1);
  const decoder = new TextDecoder();
  const line = (number) => JSON.parse(decoder.decode(bytes.subarray(starts[number], starts[number + 1])));
  const index = line(starts.length - 1);

  // Each core's frames, in order of position.
  const tracks = new Map(index.cores.map(([core]) => [core, []]));
  for (const [number, moves] of index.frames) {
    const frame = line(number);
    tracks.get(frame.core).push({ ...frame, moves, step: frame.step === undefined ? null : line(frame.step) });
  }

  function piece(number) {
    const [near, apart] = line(number);
    for (const [key, other] of Object.entries(apart)) near[key] = line(other);
    return near;
  }

  return { index, tracks, line, piece };
}
