// Pulumi's Go bridge around the upstream OpenStack provider, for the tests and the benchmark to
// compare with. It serves the types that they use.
package main

import (
	"log"
	"os"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	shim "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/terraform-provider-openstack/terraform-provider-openstack/v3/openstack"
)

const version = "5.5.1"

var resources = map[string]tokens.Type{
	"blockstorage_volume_attach_v3":      "blockstorage/volumeAttach:VolumeAttach",
	"blockstorage_volume_v3":             "blockstorage/volume:Volume",
	"compute_instance_v2":                "compute/instance:Instance",
	"compute_volume_attach_v2":           "compute/volumeAttach:VolumeAttach",
	"networking_floatingip_associate_v2": "networking/floatingIpAssociate:FloatingIpAssociate",
	"networking_floatingip_v2":           "networking/floatingIp:FloatingIp",
	"networking_network_v2":              "networking/network:Network",
	"networking_port_v2":                 "networking/port:Port",
	"networking_router_interface_v2":     "networking/routerInterface:RouterInterface",
	"networking_router_v2":               "networking/router:Router",
	"networking_secgroup_rule_v2":        "networking/secGroupRule:SecGroupRule",
	"networking_secgroup_v2":             "networking/secGroup:SecGroup",
	"networking_subnet_v2":               "networking/subnet:Subnet",
}

func main() {
	// The bridge only passes the schema on, to the host of YAML programs.
	schema, err := os.ReadFile(os.Getenv("PEER_SCHEMA"))
	if err != nil {
		log.Fatalf("PEER_SCHEMA must name the package's schema: %v", err)
	}
	provider := tfbridge.ProviderInfo{
		P:         shim.NewProvider(openstack.Provider()),
		Name:      "openstack",
		Version:   version,
		Resources: map[string]*tfbridge.ResourceInfo{},
		DataSources: map[string]*tfbridge.DataSourceInfo{
			"openstack_images_image_v2": {Tok: "openstack:images/getImage:getImage"},
		},
	}
	for name, token := range resources {
		provider.Resources["openstack_"+name] = &tfbridge.ResourceInfo{Tok: "openstack:" + token}
	}
	provider.SetAutonaming(255, "-")
	tfbridge.Main("openstack", version, provider, schema)
}
