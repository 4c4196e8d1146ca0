package report

import "github.com/drover/drover/result"

// Skims implements [result.Skimmer]. Only a verbose Console prints the data of every result.
func (c *Console) Skims(h result.Handler) result.Skimming {
	return skimming(h == c && c.Verbosity == 0)
}

// Skims implements [result.Skimmer].
func (p *Progress) Skims(h result.Handler) result.Skimming { return skimming(h == p) }

// Skims implements [result.Skimmer].
func (j *JUnit) Skims(h result.Handler) result.Skimming { return skimming(h == j) }

// Skims implements [result.Skimmer].
func (s *Slog) Skims(h result.Handler) result.Skimming { return skimming(h == s) }

func skimming(skims bool) result.Skimming {
	return result.Skimming{ItemResults: skims, TaskResults: skims}
}
