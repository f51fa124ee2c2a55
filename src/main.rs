mod checks; mod document; mod engine; mod model; mod objects; mod policy; mod settings; mod values; mod yaml; mod cluster; mod webhook; mod manifests; mod report;
fn main(){}
