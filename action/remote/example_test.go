package remote_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/drover/drover/action/remote"
	"github.com/drover/drover/connection/local"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example-")
	defer os.RemoveAll(dir)
	ctx := context.Background()
	conn, _ := local.Dialer{Dir: dir}.Dial(ctx) // In an action, use Request.Conn.
	defer conn.Close()

	err := remote.Apply(ctx, conn,
		remote.Change{Op: remote.Mkdir, Path: "etc"},
		remote.Change{Op: remote.Write, Path: "etc/it's $safe", Content: strings.NewReader("hello"), Attrs: remote.Attrs{Mode: "0640"}})
	fmt.Println(err)

	files, err := remote.Observe(ctx, conn, remote.Query{Path: "etc/it's $safe", Read: 100}, remote.Query{Path: "absent"})
	fmt.Println(files[0].Mode, string(files[0].Content), files[1].Exists, err)
	// Output:
	// <nil>
	// -rw-r----- hello false <nil>
}
