// Serves the starter tools over gRPC. From the repository's root:
//   npm install && node examples/grpc/main.mjs
//   grpcurl -plaintext -proto examples/grpc/tools.proto 127.0.0.1:50051 toolyard.Tools/List
import { ServerCredentials } from '@grpc/grpc-js';
import { createGateway } from 'toolyard';
import { createGrpcServer } from './adapter.mjs';

const gateway = await createGateway({ tools: ['examples/starter/tools'] });
// Before you bind to an address other than loopback, set the gateway's `auth` and give this server TLS.
const address = `127.0.0.1:${process.env.PORT || 50051}`;
createGrpcServer(gateway).bindAsync(address, ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(`127.0.0.1:${port}`);
});
