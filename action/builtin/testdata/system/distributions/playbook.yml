# The machine wears other systems' release files in turn.
- hosts: h1
  gather_facts: false
  tasks:
    - include_tasks: wear.yml
      loop_control: {loop_var: system, label: system}
      loop:
        - {os: [ID=ubuntu, NAME=Ubuntu, ID_LIKE=debian, VERSION_ID="24.04", VERSION="24.04.1 LTS (Noble Numbat)", VERSION_CODENAME=noble],
          files: {debian_version: trixie/sid, lsb-release: "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=24.04\nDISTRIB_CODENAME=noble\nDISTRIB_DESCRIPTION=\"Ubuntu 24.04.1 LTS\""}}
        - {os: [ID=debian, NAME="Debian GNU/Linux", PRETTY_NAME="Debian GNU/Linux 13 (trixie)", VERSION_ID="13", VERSION_CODENAME=trixie], files: {debian_version: "13.1"}}
        - {os: [ID=debian, NAME="Debian GNU/Linux", PRETTY_NAME="Debian GNU/Linux forky/sid", VERSION_CODENAME=forky], files: {debian_version: forky/sid}}
        - {os: [ID=raspbian, NAME="Raspbian GNU/Linux", PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)", VERSION_ID="11", VERSION_CODENAME=bullseye], files: {debian_version: "11.7"}}
        - {os: [ID=linuxmint, NAME="Linux Mint", ID_LIKE="ubuntu debian", VERSION_ID="22.1", VERSION="22.1 (Xia)", VERSION_CODENAME=xia, UBUNTU_CODENAME=noble]}
        - {os: [ID=pop, NAME="Pop!_OS", ID_LIKE="ubuntu debian", VERSION_ID="22.04", VERSION_CODENAME=jammy]}
        - {os: [ID=kali, NAME="Kali GNU/Linux", ID_LIKE=debian, VERSION_ID="2024.4", VERSION_CODENAME=kali-rolling]}
        - {os: [ID=rhel, NAME="Red Hat Enterprise Linux", VERSION="9.4 (Plow)", VERSION_ID="9.4"], files: {redhat-release: Red Hat Enterprise Linux release 9.4 (Plow)}}
        - {os: [ID=rocky, NAME="Rocky Linux", VERSION="9.4 (Blue Onyx)", VERSION_ID="9.4"], files: {redhat-release: Rocky Linux release 9.4 (Blue Onyx)}}
        - {os: [ID=almalinux, NAME=AlmaLinux, VERSION="8.10 (Cerulean Leopard)", VERSION_ID="8.10"], files: {redhat-release: AlmaLinux release 8.10 (Cerulean Leopard)}}
        - {os: [ID=centos, NAME="CentOS Stream", VERSION="9", VERSION_ID="9"], files: {redhat-release: CentOS Stream release 9, centos-release: CentOS Stream release 9}}
        - {os: [ID=centos, NAME="CentOS Linux", VERSION="7 (Core)", VERSION_ID="7"],
          files: {redhat-release: CentOS Linux release 7.9.2009 (Core), centos-release: CentOS Linux release 7.9.2009 (Core)}}
        - {os: [ID=fedora, NAME="Fedora Linux", VERSION="41 (Server Edition)", VERSION_ID=41, VERSION_CODENAME=""], files: {redhat-release: Fedora release 41 (Forty One)}}
        - {os: [ID=ol, NAME="Oracle Linux Server", VERSION="9.4", VERSION_ID="9.4"],
          files: {oracle-release: Oracle Linux Server release 9.4, redhat-release: Red Hat Enterprise Linux release 9.4 (Plow)}}
        - {os: [ID=amzn, NAME="Amazon Linux", VERSION="2023", VERSION_ID="2023"], files: {system-release: Amazon Linux release 2023.5.20240701 (Amazon Linux)}}
        - {os: [ID=amzn, NAME="Amazon Linux", VERSION="2", VERSION_ID="2"], files: {system-release: Amazon Linux release 2 (Karoo)}}
        - {os: [ID=opensuse-leap, NAME="openSUSE Leap", VERSION="15.6", VERSION_ID="15.6"]}
        - {os: [ID=opensuse-tumbleweed, NAME="openSUSE Tumbleweed", VERSION_ID="20240901"]}
        - {os: [ID=sles, NAME="SLES", VERSION="15-SP5", VERSION_ID="15.5", PRETTY_NAME="SUSE Linux Enterprise Server 15 SP5"]}
        - {os: [ID=alpine, NAME="Alpine Linux", VERSION_ID=3.20.3], files: {alpine-release: 3.20.3}}
        - {os: [ID=arch, NAME="Arch Linux", BUILD_ID=rolling], files: {arch-release: ""}}
        - {os: [ID=gentoo, NAME=Gentoo, VERSION_ID="2.15"], files: {gentoo-release: Gentoo Base System release 2.15}}
        - {os: [ID=nixos, NAME=NixOS, VERSION_ID="24.05", VERSION_CODENAME=uakari]}
