package files

// Small is the size of the largest file that is sent to a target in one round
// trip with others. A larger one is streamed in a round trip of its own.
const Small = 256 << 10
