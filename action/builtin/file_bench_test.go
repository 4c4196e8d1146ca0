package builtin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/drover/drover/action"
	"github.com/drover/drover/action/builtin"
)

// BenchmarkLargeFile shows that the heap does not grow with the file.
func BenchmarkLargeFile(b *testing.B) {
	for _, size := range []int64{64 << 20, 1 << 30} {
		r := localRig(b).offline()
		r.write("big", "")
		require.NoError(b, os.Truncate(r.at("big"), size))
		r.changes(builtin.Shell{Cmd: "tar -cf - big | gzip -1 > big.tgz", Chdir: r.dir})
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { http.ServeFile(w, req, r.at("big")) }))
		b.Cleanup(site.Close)
		for _, a := range []action.ActionPlugin{
			builtin.Copy{Src: r.at("big"), Dest: r.at("out")},
			builtin.Fetch{Src: r.at("big"), Dest: r.at("out")},
			builtin.GetURL{URL: site.URL, Dest: r.at("out")},
			builtin.Unarchive{Src: r.at("big.tgz"), RemoteSrc: true, Dest: r.at("out")},
		} {
			b.Run(fmt.Sprintf("%s/%dMiB", a.Info().Name, size>>20), func(b *testing.B) {
				b.SetBytes(size)
				defer reportPeakHeap(b)()
				for b.Loop() {
					require.NoError(b, os.Mkdir(r.at("out"), 0o777))
					r.changes(a)
					require.NoError(b, os.RemoveAll(r.at("out")))
				}
			})
		}
	}
}

// reportPeakHeap samples the heap until the function that it returns is called.
func reportPeakHeap(b *testing.B) func() {
	runtime.GC()
	var sampling sync.WaitGroup
	var peak uint64
	done := make(chan struct{})
	sampling.Go(func() {
		for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
			metrics.Read(sample)
			peak = max(peak, sample[0].Value.Uint64())
			select {
			case <-done:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		close(done)
		sampling.Wait()
		b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
	}
}
