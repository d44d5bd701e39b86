#include "sim/config/curve/least_squares.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <unsupported/Eigen/NonLinearOptimization>

namespace crosstile {
namespace {

/// In the form that Eigen's solver calls.
class Problem {
public:
    Problem(const Residuals& residuals, const std::vector<double>& start) : residuals_(residuals) {
        residuals_(start, found_);
    }

    [[nodiscard]] Eigen::Index values() const { return std::ssize(found_); }

    int operator()(const Eigen::VectorXd& at, Eigen::VectorXd& result) {
        residuals_({at.begin(), at.end()}, found_);
        result = Eigen::VectorXd::Map(found_.data(), values());
        return 0;
    }

    /// Eigen's own differences scale with the parameter, and so vanish for one that is nearly 0.
    int df(Eigen::VectorXd at, Eigen::MatrixXd& jacobian) {
        constexpr double nudge = 1e-7;
        Eigen::VectorXd here;
        Eigen::VectorXd there;
        (*this)(at, here);
        for (Eigen::Index index = 0; index < at.size(); ++index) {
            at[index] += nudge;
            (*this)(at, there);
            at[index] -= nudge;
            jacobian.col(index) = (there - here) / nudge;
        }
        return 0;
    }

private:
    const Residuals& residuals_;
    std::vector<double> found_;
};

Eigen::MatrixXd jacobian_of(const Residuals& function, const std::vector<double>& at) {
    Problem problem(function, at);
    Eigen::MatrixXd jacobian(problem.values(), std::ssize(at));
    problem.df(Eigen::VectorXd::Map(at.data(), std::ssize(at)), jacobian);
    return jacobian;
}

}  // namespace

std::vector<double> least_squares(const Residuals& residuals, std::vector<double> start) {
    Problem problem(residuals, start);
    Eigen::LevenbergMarquardt<Problem> solver(problem);
    solver.parameters.maxfev = 25;
    solver.parameters.factor = 1;
    solver.parameters.ftol = 0.02 / static_cast<double>(problem.values());
    Eigen::VectorXd best = Eigen::VectorXd::Map(start.data(), std::ssize(start));
    solver.minimize(best);
    if (best.allFinite()) {
        start.assign(best.begin(), best.end());
    }
    return start;
}

std::vector<double> variances_of(const Residuals& derived, const Residuals& residuals,
                                 const std::vector<double>& fitted) {
    const Eigen::MatrixXd jacobian = jacobian_of(residuals, fitted);
    const Eigen::MatrixXd slopes = jacobian_of(derived, fitted);
    // LDLT passes over a parameter that no residual depends on.
    const Eigen::LDLT<Eigen::MatrixXd> information(jacobian.transpose().lazyProduct(jacobian));
    std::vector<double> variances;
    for (Eigen::Index row = 0; row < slopes.rows(); ++row) {
        const Eigen::VectorXd slope = slopes.row(row).transpose();
        variances.push_back(slope.dot(information.solve(slope)));
    }
    return variances;
}

}  // namespace crosstile
