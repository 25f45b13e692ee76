//! A Volcengine region as the console leaves one, made with plain API calls.

use ironbridge_tests::{Tier, World, trials};
use libtest_mimic::Trial;

use super::Estate;
use crate::volcengine::{Api, PASSWORD, PUBLIC_KEY, world};

const COUNTS: [(&str, usize); 7] = [
    ("volcengine_ecs_hpc_cluster", 1),
    ("volcengine_ecs_instance", 4),
    ("volcengine_ecs_key_pair", 2),
    ("volcengine_security_group", 2),
    ("volcengine_security_group_rule", 4),
    ("volcengine_subnet", 2),
    ("volcengine_vpc", 2),
];

pub fn trials() -> Vec<Trial> {
    Tier::Engines.assign_all(trials![
        the_first_plan_only_imports,
        pulumi_previews_no_change,
        terraform_query_generates_what_plans_clean,
    ])
}

fn built_by_hand() -> World {
    let world = world();
    let api = Api::of(&world);
    let send = |service: &str, action: &str, params: &str| {
        let all = format!("Action={action}&Version=2020-04-01&{params}");
        let pairs = all.split('&').map(|pair| pair.split_once('=').unwrap());
        let params = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        api.send(service, &params).unwrap_or_else(|code| panic!("{all}: {code}"))
    };
    let make = |service: &str, noun: &str, params: &str| {
        let made = send(service, &format!("Create{noun}"), params);
        made[format!("{noun}Id")].as_str().unwrap().to_owned()
    };
    let vpc = make(
        "vpc",
        "Vpc",
        "CidrBlock=10.0.0.0/16&VpcName=生产网络&Description=The \"main\" one, ${env}&EnableIpv6=true\
         &DnsServers.1=192.0.2.53&Tags.1.Key=team&Tags.1.Value=ml&Tags.2.Key=empty&Tags.2.Value=",
    );
    make("vpc", "Vpc", "CidrBlock=172.16.0.0/16");
    let subnet = |more: &str| {
        make("vpc", "Subnet", &format!("VpcId={vpc}&ZoneId=cn-beijing-a&SubnetName=apps&{more}"))
    };
    let (first, second) =
        (subnet("CidrBlock=10.0.0.0/24&Ipv6CidrBlock=0"), subnet("CidrBlock=10.0.1.0/24"));
    let group = |more: &str| make("vpc", "SecurityGroup", &format!("VpcId={vpc}&{more}"));
    let (web, balancers) =
        (group("SecurityGroupName=web"), group("SecurityGroupName=clb&ServiceManaged=true"));
    group("Type=cidr_only");
    let groups =
        send("vpc", "DescribeSecurityGroups", &format!("VpcId={vpc}"))["SecurityGroups"].take();
    let default = groups.as_array().unwrap().iter().find(|it| it["Type"] == "default").unwrap();
    let default = default["SecurityGroupId"].as_str().unwrap();
    let all = "Protocol=all&PortStart=-1&PortEnd=-1";
    for (group, direction, rule) in [
        (
            &*web,
            "Ingress",
            "Protocol=tcp&PortStart=443&PortEnd=443&CidrIp=2001:DB8::/32&Description=v6".into(),
        ),
        (&web, "Egress", format!("{all}&CidrIp=192.0.2.7&Policy=drop&Priority=100")),
        (&web, "Ingress", format!("{all}&SourceGroupId={web}")),
        (default, "Ingress", "Protocol=tcp&PortStart=22&PortEnd=22&CidrIp=0.0.0.0/0".into()),
        (&balancers, "Ingress", format!("{all}&CidrIp=0.0.0.0/0")),
    ] {
        send(
            "vpc",
            &format!("AuthorizeSecurityGroup{direction}"),
            &format!("SecurityGroupId={group}&{rule}"),
        );
    }

    make("ecs", "KeyPair", "KeyPairName=made-here");
    send("ecs", "ImportKeyPair", &format!("KeyPairName=laptop&PublicKey={PUBLIC_KEY}"));
    let cluster = make("ecs", "HpcCluster", "ZoneId=cn-beijing-a&Name=training");
    let run = |more: &str| {
        let common = format!(
            "ZoneId=cn-beijing-a&ImageId=image-ubuntu&Volumes.1.Size=40&Volumes.1.VolumeType=ESSD_PL0\
             &NetworkInterfaces.1.SubnetId={first}&NetworkInterfaces.1.SecurityGroupIds.1={web}"
        );
        let made = send("ecs", "RunInstances", &format!("{common}&{more}"));
        made["InstanceIds"][0].as_str().unwrap().to_owned()
    };
    run(&format!(
        "InstanceName=node&InstanceTypeId=ecs.hpcpni2.28xlarge&HpcClusterId={cluster}&KeyPairName=laptop\
         &UserData=IyEvYmluL3NoCmVjaG8gIiR7SE9NRX0iCg==&Volumes.2.Size=500&Volumes.2.VolumeType=ESSD_PL1\
         &Volumes.2.DeleteWithInstance=false&NetworkInterfaces.1.SecurityGroupIds.2={default}\
         &NetworkInterfaces.2.SubnetId={second}&NetworkInterfaces.2.SecurityGroupIds.1={web}"
    ));
    let small = format!("InstanceTypeId=ecs.g3i.large&Password={PASSWORD}");
    run(&format!("{small}&InstanceName=node&InstanceChargeType=PrePaid&Period=3&PeriodUnit=Month"));
    run(&format!(
        "{small}&SpotStrategy=SpotWithPriceLimit&SpotPriceLimit=0.5&UserData=H4sIAAAAAAAA/w=="
    ));
    let metal = run(&format!(
        "InstanceTypeId=ecs.ebmg3i.48xlarge&Password={PASSWORD}&CpuOptions.ThreadsPerCore=1"
    ));
    send("ecs", "StopInstance", &format!("InstanceId={metal}"));
    world
}

fn total() -> usize {
    COUNTS.iter().map(|(_, count)| count).sum()
}

fn the_first_plan_only_imports() {
    let imported = Estate::of(&built_by_hand()).import();
    for (type_name, count) in COUNTS {
        assert_eq!(imported.count(type_name), count, "{type_name} in {}", imported.run);
    }
    imported
        .has("vpc_id = volcengine_vpc.")
        .has("subnet_id = volcengine_subnet.")
        .has("source_group_id = volcengine_security_group.web.id")
        .has("hpc_cluster_id = volcengine_ecs_hpc_cluster.training.id")
        .has("key_pair_name = volcengine_ecs_key_pair.laptop.key_pair_name")
        .has("size = 500")
        .lacks("sys:tag");
    imported.run.says("its VPC owns it").says("another of Volcengine's services manages it");
}

fn pulumi_previews_no_change() {
    assert_eq!(Estate::of(&built_by_hand()).import_with_pulumi().addresses.len(), total());
}

fn terraform_query_generates_what_plans_clean() {
    let imported = Estate::of(&built_by_hand()).query(&COUNTS.map(|(name, _)| name));
    assert_eq!(imported.addresses.len(), total());
}
