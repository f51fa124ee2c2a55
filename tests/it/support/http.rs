//! A client that can also misbehave, and the certificates for it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

pub struct Authority {
    pub pem: String,
    issuer: Issuer<'static, KeyPair>,
}

/// A certificate and its key, in PEM.
pub type Pair = (String, String);

impl Authority {
    pub fn new() -> Self {
        let (mut parameters, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self { pem: parameters.self_signed(&key).unwrap().pem(), issuer: Issuer::new(parameters, key) }
    }

    pub fn issue(&self, name: &str) -> Pair {
        let (mut parameters, key) = (CertificateParams::new([name.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        parameters.distinguished_name.push(DnType::CommonName, name);
        (parameters.signed_by(&key, &self.issuer).unwrap().pem(), key.serialize_pem())
    }

    pub fn connect(
        &self,
        address: SocketAddr,
        identity: Option<&Pair>,
    ) -> Connection<StreamOwned<ClientConnection, TcpStream>> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.pem.as_bytes()).unwrap()).unwrap();
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let config = match identity {
            Some((certificate, key)) => {
                let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
                builder.with_client_auth_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap()).unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        let session = ClientConnection::new(Arc::new(config), address.ip().into()).unwrap();
        let socket = TcpStream::connect(address).unwrap();
        socket.set_nodelay(true).unwrap();
        Connection(BufReader::new(StreamOwned::new(session, socket)))
    }
}

pub struct Connection<S>(BufReader<S>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl<S: Read + Write> Connection<S> {
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)?;
        self.0.get_mut().flush()
    }

    pub fn start(&mut self, route: &str, length: usize) -> io::Result<()> {
        self.send(format!("POST {route} HTTP/1.1\r\nHost: test\r\nContent-Length: {length}\r\n\r\n").as_bytes())
    }

    pub fn reply(&mut self) -> io::Result<Reply> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if self.0.read_line(&mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))
            .map_or(0, |length| length.parse().unwrap());
        let mut body = String::new();
        self.0.by_ref().take(length).read_to_string(&mut body)?;
        Ok(Reply { status: head[9..12].parse().unwrap(), head, body })
    }

    pub fn post(&mut self, route: &str, body: &str) -> io::Result<Reply> {
        self.start(route, body.len())?;
        self.send(body.as_bytes())?;
        self.reply()
    }
}

pub fn get(address: SocketAddr, route: &str) -> io::Result<Reply> {
    let mut connection = Connection(BufReader::new(TcpStream::connect(address)?));
    connection.send(format!("GET {route} HTTP/1.1\r\nHost: test\r\n\r\n").as_bytes())?;
    connection.reply()
}
