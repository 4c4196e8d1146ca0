two_default: seen
