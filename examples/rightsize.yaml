# The paper's two jobs on the simulated cloud. To run them on OpenStack, add:
#   --set seeds=1 --set params.cloud=openstack \
#   --set 'params.openstack={cloud: mycloud, image: debian-12, network: none}'
name: rightsize
study: rightsize
policies: [static, kriging, best-probe, adaptive]
seeds: 30
sweep:
  params.preset: [case-1, case-2]
