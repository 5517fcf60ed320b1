// The bundler handles an imported style sheet, which exports nothing.
declare module "*.css";
