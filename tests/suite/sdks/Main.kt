import com.pulumi.Pulumi
import com.pulumi.core.Output
import com.pulumi.proxmoxve.Haresource
import com.pulumi.proxmoxve.HaresourceArgs
import com.pulumi.proxmoxve.Harule
import com.pulumi.proxmoxve.HaruleArgs

fun main() =
    Pulumi.run { context ->
        val guest = Haresource("guest", HaresourceArgs.builder().resourceId("vm:100").build())
        val arguments =
            HaruleArgs
                .builder()
                .rule("placement")
                .type("node-affinity")
                .resources(Output.all(guest.resourceId()))
                .nodes(mapOf("pve1" to 2))
        context.export("nodes", Harule("placement", arguments.build()).nodes())
    }
