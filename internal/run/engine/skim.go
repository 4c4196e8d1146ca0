package engine

import "github.com/drover/drover/result"

// skimmingOf returns what all of the handlers do without.
func skimmingOf(handlers []result.Handler) result.Skimming {
	all := result.Skimming{ItemResults: true, TaskResults: true}
	for _, h := range handlers {
		var own result.Skimming
		if skimmer, ok := h.(result.Skimmer); ok {
			own = skimmer.Skims(h)
		}
		all.ItemResults = all.ItemResults && own.ItemResults
		all.TaskResults = all.TaskResults && own.TaskResults
	}
	return all
}

// skimmed returns r without its data, if the handlers skim and would not read it.
func skimmed(r result.Report, skims bool) result.Report {
	wentWell := r.Status == result.OK || r.Status == result.Changed || r.Status == result.Skipped
	if skims && wentWell && !r.Show {
		r.Data = nil
	}
	return r
}
