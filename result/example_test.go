package result_test

import (
	"context"
	"fmt"

	"github.com/drover/drover/result"
)

func ExampleOn() {
	retries := result.On(func(_ context.Context, e *result.Retry) error {
		rc, err := result.Get[int](e.Report, "rc")
		fmt.Printf("%s exited with %d; %d retries left\n", e.Host, rc, e.Left)
		return err
	})

	// A Runner makes this queue from its Callbacks.
	queue := result.NewQueue(context.Background(), result.QueueOptions{}, retries)
	queue.Publish(&result.Warning{Msg: "not a retry"})
	queue.Publish(&result.Retry{Origin: result.Origin{Host: "web1"}, Report: result.Report{Data: map[string]any{"rc": 7}}, Left: 2})
	fmt.Println(queue.Close())
	// Output:
	// web1 exited with 7; 2 retries left
	// <nil>
}
