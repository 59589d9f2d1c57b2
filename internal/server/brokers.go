package server

import (
	"context"

	"github.com/hooklab/hooklab/internal/bridge"
)

// brokers are the parts that talk to STOMP brokers.
type brokers struct {
	links   *bridge.Links
	sender  *bridge.Sender
	sources *bridge.Sources
}

func (s *Server) startBrokerSender(context.Context) error {
	var peers bridge.Peers
	if s.node != nil {
		peers = s.node
	}
	s.brokers.links = bridge.NewLinks(s.Catalog, peers, s.Log)
	s.brokers.sender = bridge.NewSender(s.Catalog, s.brokers.links, s.options.Dial)
	s.onStop(func(context.Context) error {
		s.brokers.sender.Close()
		s.brokers.links.Close()
		return nil
	})
	return nil
}

func (s *Server) startBrokerSources(context.Context) error {
	s.brokers.sources = bridge.StartSources(bridge.SourceOptions{
		Intake: s.Intake, Dispatcher: s.Dispatcher, Links: s.brokers.links, Dial: s.options.Dial, RunAlone: s.RunAlone,
	})
	s.onStop(func(context.Context) error {
		s.brokers.sources.Close()
		return nil
	})
	return nil
}

func (b brokers) drain() {
	if b.sources != nil {
		b.sources.Drain()
	}
	if b.sender != nil {
		b.sender.Drain()
	}
}
