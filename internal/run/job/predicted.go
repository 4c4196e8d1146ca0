package job

import (
	"context"
	"sync"

	"github.com/drover/drover/action"
	"github.com/drover/drover/connection"
	"github.com/drover/drover/internal/run/scope"
)

// predictions keeps the jobs of check mode, which have a result and no command.
// They live in the run's memory, so that the target stays as it is.
type predictions struct {
	connection.Connection
	target string
	files  *sync.Map // the run's cache, which holds a File for each predictionKey
}

type predictionKey struct{ target, id string }

func predictionsOf(req *action.Request) predictions {
	files := scope.Of(req.Vars).Task().Cache
	if files == nil {
		files = new(sync.Map)
	}
	return predictions{Connection: req.Conn, target: req.Target, files: files}
}

// Keeper returns the connection that keeps a job that req starts.
func Keeper(req *action.Request) connection.Connection {
	if req.Check {
		return predictionsOf(req)
	}
	return req.Conn
}

// KeeperOf returns the connection that has the job with the given id, if any has.
func KeeperOf(req *action.Request, id string) connection.Connection {
	p := predictionsOf(req)
	if _, predicted := p.files.Load(predictionKey{p.target, id}); predicted {
		return p
	}
	return req.Conn
}

func (p predictions) StartJob(_ context.Context, dir, id string, spec Spec) (File, error) {
	file := File{Path: dir + "/" + id, Content: spec.Finished(id, Ending{})}
	p.files.Store(predictionKey{p.target, id}, file)
	return file, nil
}

func (p predictions) ReadJob(_ context.Context, dir, id string) (File, error) {
	file, ok := p.files.Load(predictionKey{p.target, id})
	if !ok {
		return File{Path: dir + "/" + id}, ErrMissing
	}
	return file.(File), nil
}

func (p predictions) KillJob(ctx context.Context, dir, id string) (File, error) {
	return p.ReadJob(ctx, dir, id)
}

func (p predictions) RemoveJob(ctx context.Context, dir, id string) (File, error) {
	defer p.files.Delete(predictionKey{p.target, id})
	return p.ReadJob(ctx, dir, id)
}
