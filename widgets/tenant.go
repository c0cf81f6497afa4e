package widgets

import (
	"context"
	"errors"
	"io/fs"
	"net"
)

type tenantKey struct{}

// ForTenant marks work for a bot whose owner is not the operator. That owner reads
// its errors, so what is the operator's own business goes to confide instead.
func ForTenant(ctx context.Context, confide func(error)) context.Context {
	return context.WithValue(ctx, tenantKey{}, confide)
}

// IsTenant reports whether ctx comes from ForTenant.
func IsTenant(ctx context.Context) bool { return ctx.Value(tenantKey{}) != nil }

// Discreet is an error that can describe itself for the log, with nothing that a
// person, a model or a bot's data put into it.
type Discreet interface {
	error
	Discreet() string
}

// Confide passes err to the operator if the work is a tenant's, and reports whether
// it is. The error must quote no message, or else be Discreet.
func Confide(ctx context.Context, err error) bool {
	confide, isTenant := ctx.Value(tenantKey{}).(func(error))
	if isTenant {
		confide(err)
	}
	return isTenant
}

// Withhold is for an error that names the operator's addresses, files or settings.
// For a tenant it confides err, and returns one that wraps it but reads as cause.
// For anybody else it returns err.
func Withhold(ctx context.Context, err error, cause string) error {
	if err == nil || !Confide(ctx, err) {
		return err
	}
	return withheld{err, cause}
}

// WithholdPlace withholds only an error of the network or of the file system.
func WithholdPlace(ctx context.Context, err error, cause string) error {
	_, ofConnection := errors.AsType[*net.OpError](err)
	_, ofLookup := errors.AsType[*net.DNSError](err)
	_, ofFile := errors.AsType[*fs.PathError](err)
	if ofConnection || ofLookup || ofFile {
		return Withhold(ctx, err, cause)
	}
	return err
}

// StoreFailed is the cause that a tenant is given for an error of the gateway's store.
const StoreFailed = "the gateway's store failed"

type withheld struct {
	error
	cause string
}

func (w withheld) Error() string { return w.cause }
func (w withheld) Unwrap() error { return w.error }
