import com.pulumi.Pulumi
import com.pulumi.gcp.gkeonprem.BareMetalAdminCluster
import com.pulumi.gcp.gkeonprem.BareMetalAdminClusterArgs
import com.pulumi.gcp.gkeonprem.inputs.BareMetalAdminClusterLoadBalancerArgs
import com.pulumi.gcp.gkeonprem.inputs.BareMetalAdminClusterLoadBalancerPortConfigArgs
import com.pulumi.gcp.gkeonprem.inputs.BareMetalAdminClusterLoadBalancerVipConfigArgs
import com.pulumi.gcp.gkeonprem.inputs.BareMetalAdminClusterProxyArgs

fun main() {
    // Pulumi's Java SDK hangs if the common pool has one thread, which is Java 25's default on two cores.
    System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "4")
    Pulumi.run { context ->
        val version = context.config().get("version").orElse("1.30.0-gke.1930")
        val admin = BareMetalAdminCluster("admin", adminCluster(version))

        context.export("endpoint", admin.endpoint())
        context.export("membership", admin.fleets().applyValue { it[0].membership().get() })
    }
}

fun adminCluster(version: String): BareMetalAdminClusterArgs {
    val port = BareMetalAdminClusterLoadBalancerPortConfigArgs.builder().controlPlaneLoadBalancerPort(443)
    val vip = BareMetalAdminClusterLoadBalancerVipConfigArgs.builder().controlPlaneVip("10.200.0.5")
    val loadBalancer = BareMetalAdminClusterLoadBalancerArgs.builder().portConfig(port.build()).vipConfig(vip.build())
    val proxy = BareMetalAdminClusterProxyArgs.builder().uri("http://proxy.example.com:3128").noProxies("10.0.0.0/8")
    return BareMetalAdminClusterArgs
        .builder()
        .location("us-west1")
        .bareMetalVersion(version)
        .annotations(mapOf("team" to "platform"))
        .loadBalancer(loadBalancer.build())
        .proxy(proxy.build())
        .build()
}
