package server

import (
	"cmp"
	"context"

	"github.com/hooklab/hooklab/internal/cluster"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/postgres"
)

func (s *Server) joinCluster(ctx context.Context, engine *postgres.Engine) (err error) {
	s.node, err = cluster.Join(ctx, cluster.Options{
		Engine: engine, Store: s.Store, Log: s.Log, Lease: cmp.Or(s.options.Lease, dispatch.DefaultLease),
	})
	if err == nil {
		s.onStop(s.node.Leave)
	}
	return err
}

// others gives the other nodes, or nil on SQLite.
func (s *Server) others() dispatch.Cluster {
	if s.node == nil {
		return nil
	}
	return s.node
}

func (s *Server) followCluster(context.Context) error {
	if s.node != nil {
		s.node.Follow(s.Catalog, s.Dispatcher)
	}
	return nil
}

// RunAlone runs job whenever this node owns id, and ends the job's context when it no longer does.
// It returns once ctx has ended, or the job has returned of its own accord.
// The id is a resource's, or a small number that names a job. On SQLite this node owns them all.
func (s *Server) RunAlone(ctx context.Context, id model.ID, job func(context.Context)) {
	if s.node == nil {
		job(ctx)
		return
	}
	s.node.RunAlone(ctx, id, job)
}
