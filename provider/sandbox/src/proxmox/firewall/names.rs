//! The names that a rule may use, as space-separated lists.

/// In the spelling that Proxmox stores.
pub const MACROS: &str = "\
    Amanda Auth BGP BitTorrent BitTorrent32 CVS Ceph Citrix DAAP DCC DHCPfwd DHCPv6 DNS Distcc \
    FTP Finger GNUnet GRE Git HKP HTTP HTTPS ICPV2 ICQ IMAP IMAPS IPIP IPsec IPsecah IPsecnat \
    IRC Jetdirect L2TP LDAP LDAPS MDNS MSNP MSSQL Mail Munin MySQL NNTP NNTPS NTP \
    NeighborDiscovery OSPF OpenVPN PCA PMG POP3 POP3S PPtP Ping PostgreSQL Printer RDP RIP RNDC \
    Razor Rdate Rsync SANE SMB SMBswat SMTP SMTPS SNMP SPAMD SPICEproxy SSH SVN SixXS Squid \
    Submission Syslog TFTP Telnet Telnets Time Trcrt VNC VNCL Web Webcache Webmin Whois";

/// The names and numbers in Debian's `/etc/protocols`.
pub const PROTOCOLS: &str = "\
    ip hopopt icmp igmp ggp ipencap st tcp egp igp pup udp hmp xns-idp rdp iso-tp4 dccp xtp ddp \
    idpr-cmtp ipv6 ipv6-route ipv6-frag idrp rsvp gre esp ah skip ipv6-icmp ipv6-nonxt ipv6-opts \
    rspf vmtp eigrp ospf ax.25 ipip etherip encap pim ipcomp vrrp l2tp isis sctp fc \
    mobility-header udplite mpls-in-ip manet hip shim6 wesp rohc ethernet icmpv6 0 1 2 3 4 5 6 8 \
    9 12 17 20 22 27 29 33 36 37 38 41 43 44 45 46 47 50 51 57 58 59 60 73 81 88 89 93 94 97 98 \
    103 108 112 115 124 132 133 135 136 137 138 139 140 141 142 143";

/// The port names in Debian's `/etc/services`.
pub const SERVICES: &str = "\
    Clearcase acr-nema afpovertcp afs3-bos afs3-callback afs3-fileserver afs3-kaserver \
    afs3-prserver afs3-rmtsys afs3-update afs3-vlserver afs3-volser amanda amandaidx amidxtape \
    amqp amqps asf-rmcp asp auth authentication babel bacula-dir bacula-fd bacula-sd bbs bgp \
    bgpd biff binkp bootpc bootps canna cfengine chargen cisco-sccp clc-build-daemon clearcase \
    cmd cmip-agent cmip-man codaauth2 codasrv codasrv-se comsat csync2 cvspserver daap \
    datametrics daytime db-lsp dcap dhcpv6-client dhcpv6-server dicom dict dircproxy discard \
    distcc domain domain-s echo epmap epmd exec f5-globalsite f5-iquery fax fido finger \
    font-service freeciv fsp fspd ftp ftp-data ftps ftps-data gdomap gds-db gds_db git gnunet \
    gnutella-rtr gnutella-svc gopher gpsd gris groupwise gsidcap gsiftp gsigatekeeper hkp hprop \
    http http-alt https hylafax iax icp icpv2 ident imap imap2 imaps ingreslock ipp iprop \
    ipsec-nat-t ipx ircd ircs-u isakmp iscsi-target isisd isns iso-tsap jabber-client \
    jabber-server kamanda kdc kerberos kerberos-adm kerberos-iv kerberos-master kerberos-sec \
    kerberos4 kerberos5 kerberos_master kermit klogin kpasswd krb-prop krb5 krb5_prop krb_prop \
    krcmd kshell l2f l2tp ldap ldaps ldp loc-srv login lotusnote lotusnotes lrrd mail mailq mdns \
    microsoft-ds moira-db moira-update moira-ureg moira_db moira_update moira_ureg mon ms-sql-m \
    ms-sql-s ms-wbt-server mtn munin mysql mysql-proxy nbd netbios-dgm netbios-ns netbios-ssn \
    netstat nfs nicname nntp nntps nqs nrpe nsca ntalk ntp ntske null nut old-radacct old-radius \
    omniorb openvpn ospf6d ospfapi ospfd passwd-server passwd_server pawserv pop-3 pop3 pop3s \
    poppassd portmapper postgres postgresql predict printer proofd ptp-event ptp-general puppet \
    qmqp qmtp qotd quote radacct radius radius-acct radmin-port readnews redis remctl ripd \
    ripngd rmiregistry rmtcfg rootd route routed router rpc2portmap rplay rptp rsync rtcm-sc104 \
    rtsp sa-msg-port saft sane sane-port saned sge-execd sge-qmaster sge_execd sge_qmaster \
    sgi-cad sgi-cmsd sgi-crsd sgi-gcd shell sieve silc sink sip sip-tls skkserv smtp smtps smux \
    snmp snmp-trap snmptrap snntp snpp socks source spamd spooler ssh ssmtp submission \
    submissions subversion sunrpc supfiledbg supfilesrv suucp svn svrloc syslog syslog-tls \
    sysrqd systat tacacs talk tap tcpmux telnet telnets tfido tftp time timserver tinc tproxy \
    tsap ttytst untp urd users uucp uucpd venus venus-se wais webcache webmin who whod whois \
    wnn6 www x11 x11-0 x11-1 x11-2 x11-3 x11-4 x11-5 x11-6 x11-7 xdmcp xfs xinetd xmms2 \
    xmpp-client xmpp-server xtel xtelw z3950 zabbix-agent zabbix-trapper zebra zebrasrv \
    zephyr-clt zephyr-hm zephyr-srv zope zope-ftp zserv";

/// For the protocol `icmp`.
pub const ICMP_TYPES: &str = "\
    any echo-reply destination-unreachable network-unreachable host-unreachable \
    protocol-unreachable port-unreachable fragmentation-needed source-route-failed \
    network-unknown host-unknown network-prohibited host-prohibited TOS-network-unreachable \
    TOS-host-unreachable communication-prohibited host-precedence-violation precedence-cutoff \
    source-quench redirect network-redirect host-redirect TOS-network-redirect TOS-host-redirect \
    echo-request router-advertisement router-solicitation time-exceeded ttl-zero-during-transit \
    ttl-zero-during-reassembly parameter-problem ip-header-bad required-option-missing \
    timestamp-request timestamp-reply address-mask-request address-mask-reply";

/// For the protocols `icmpv6` and `ipv6-icmp`.
pub const ICMPV6_TYPES: &str = "\
    destination-unreachable no-route communication-prohibited beyond-scope address-unreachable \
    port-unreachable failed-policy reject-route packet-too-big time-exceeded \
    ttl-zero-during-transit ttl-zero-during-reassembly parameter-problem bad-header \
    unknown-header-type unknown-option echo-request echo-reply router-solicitation \
    router-advertisement neighbor-solicitation neighbour-solicitation neighbor-advertisement \
    neighbour-advertisement redirect";

pub fn contains_name(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}
