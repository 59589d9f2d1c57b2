package server

import (
	"net"
	"strconv"
	"strings"

	"github.com/hooklab/hooklab/internal/console"
)

// LocalURL is where this machine reaches this node.
func (s *Server) LocalURL() string {
	if addr := s.Addr().(*net.TCPAddr); addr.IP.IsUnspecified() {
		return strings.Replace(s.Origin(), addr.String(), "localhost:"+strconv.Itoa(addr.Port), 1)
	}
	return s.Origin()
}

// SignInLink opens this node's console as the operator, once.
func (s *Server) SignInLink() string {
	return console.SignInLink(s.Service, s.LocalURL()+s.Catalog.Settings().PublicPath)
}
