package report_test

import (
	"context"
	"log"
	"strings"

	"github.com/drover/drover/result/report"
)

// A stored run can be replayed into any handler.
func ExampleReadJSONLines() {
	stored := strings.NewReader(`{"version":1,"type":"task_result","event":{"host":"web1","task":{"id":1,"name":"Restart"},"status":"changed"}}`)
	console := &report.Console{Color: report.NeverColor}
	for e, err := range report.ReadJSONLines(stored) {
		if err == nil {
			err = console.Handle(context.Background(), e)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// TASK [Restart] *****************************************************************
	// changed: [web1]
}
