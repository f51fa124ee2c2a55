output "vpc_cidrs" {
  value = "10.0.0.0/16 10.1.0.0/16"
}

output "external_services" {
  value = {
    "mirror.example.com"  = "203.0.113.10"
    "updates.example.com" = "203.0.113.20 203.0.113.21"
  }
}

output "outbound_ips" {
  value = {
    "vpn.example.com"     = ["198.51.100.7"]
    "trusted.example.com" = ["198.51.100.16/28"]
    "ci.example.com"      = ["192.0.2.1", "192.0.2.2"]
  }
}
