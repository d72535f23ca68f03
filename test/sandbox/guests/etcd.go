package guests

import (
	"context"
	"crypto/tls"
	"slices"
	"sync"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/capstan-provider/capstan/test/sandbox/pki"
)

// etcdMembers answers the calls with which KubeadmControlPlane manages a stacked etcd.
// It keeps the membership and the leader. The cluster's data is in the sandbox's etcd.
type etcdMembers struct {
	etcdserverpb.UnimplementedClusterServer
	etcdserverpb.UnimplementedMaintenanceServer
	address     string
	isPoweredOn func(nodeName string) bool

	mu      sync.Mutex
	members []*etcdserverpb.Member
	lastID  uint64
	leader  uint64
}

func serveEtcdMembers(ctx context.Context, ca *pki.CA, isPoweredOn func(string) bool) (*etcdMembers, error) {
	config, err := servingTLS(ca)
	if err != nil {
		return nil, err
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, err
	}
	e := &etcdMembers{address: listener.Addr().String(), isPoweredOn: isPoweredOn}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(config)))
	etcdserverpb.RegisterClusterServer(server, e)
	etcdserverpb.RegisterMaintenanceServer(server, e)
	go func() { _ = server.Serve(listener) }() // It returns only when the server is stopped.
	context.AfterFunc(ctx, server.Stop)
	return e, nil
}

func servingTLS(ca *pki.CA) (*tls.Config, error) {
	pair, err := ca.Server()
	if err != nil {
		return nil, err
	}
	certificate, err := pair.TLS()
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, err
}

func (e *etcdMembers) add(nodeName string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.ContainsFunc(e.members, func(m *etcdserverpb.Member) bool { return m.Name == nodeName }) {
		e.lastID++
		e.members = append(e.members, &etcdserverpb.Member{ID: e.lastID, Name: nodeName})
	}
}

// Status names the leader, after electing one if the last has stopped or left.
func (e *etcdMembers) Status(context.Context, *etcdserverpb.StatusRequest) (*etcdserverpb.StatusResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var running []uint64
	for _, member := range e.members {
		if e.isPoweredOn(member.Name) {
			running = append(running, member.ID)
		}
	}
	if len(running) <= len(e.members)/2 {
		return nil, rpctypes.ErrGRPCNoLeader
	}
	if !slices.Contains(running, e.leader) {
		e.leader = running[0]
	}
	return &etcdserverpb.StatusResponse{Leader: e.leader}, nil
}

// MoveLeader makes a member the leader.
func (e *etcdMembers) MoveLeader(_ context.Context, r *etcdserverpb.MoveLeaderRequest) (*etcdserverpb.MoveLeaderResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.leader = r.TargetID
	return &etcdserverpb.MoveLeaderResponse{}, nil
}

// Alarm reports that there is none.
func (*etcdMembers) Alarm(context.Context, *etcdserverpb.AlarmRequest) (*etcdserverpb.AlarmResponse, error) {
	return &etcdserverpb.AlarmResponse{}, nil
}

// MemberList includes members whose VM is gone, as etcd does until they are removed.
func (e *etcdMembers) MemberList(context.Context, *etcdserverpb.MemberListRequest) (*etcdserverpb.MemberListResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return &etcdserverpb.MemberListResponse{Members: slices.Clone(e.members)}, nil
}

// MemberRemove takes a member out of the cluster.
func (e *etcdMembers) MemberRemove(_ context.Context, r *etcdserverpb.MemberRemoveRequest) (*etcdserverpb.MemberRemoveResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.members, func(m *etcdserverpb.Member) bool { return m.ID == r.ID })
	if i < 0 {
		return nil, rpctypes.ErrGRPCMemberNotFound
	}
	e.members = slices.Delete(e.members, i, i+1)
	return &etcdserverpb.MemberRemoveResponse{}, nil
}
